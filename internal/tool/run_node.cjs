// Preloaded into Node. A call's script lies beside this file, outside the workspace, and is made to
// find modules as if it lay in the working directory.
const { readFileSync } = require('node:fs');
const Module = require('node:module');
const { join } = require('node:path');
const { pathToFileURL } = require('node:url');
const { isMainThread } = require('node:worker_threads');

const script = join(__dirname, 'script.js');
const standIn = new Module('script.js');
standIn.filename = join(process.cwd(), 'script.js');
standIn.paths = Module._nodeModulePaths(process.cwd());

const resolveFilename = Module._resolveFilename;
Module._resolveFilename = function (request, parent, ...rest) {
  return resolveFilename.call(this, request, parent?.filename === script ? standIn : parent, ...rest);
};

// Hooks for `import` cost a thread, so only a script that has the word gets them.
if (isMainThread && process.argv[1] === script && /\bimport\b/.test(readFileSync(script, 'utf8'))) {
  const [from, to] = [script, standIn.filename].map((path) => JSON.stringify(pathToFileURL(path).href));
  const hook = `export const resolve = (name, context, next) =>
    next(name, context.parentURL === ${from} ? { ...context, parentURL: ${to} } : context);`;
  Module.register?.(`data:text/javascript,${encodeURIComponent(hook)}`);
}
