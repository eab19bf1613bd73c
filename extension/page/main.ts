// The script that runs in the page's own world, to read what editors keep out of the document.
// The page can watch and forge all that happens here, so it holds no key and decides nothing.

import { codeMirrorModel, isStaticCodeMirror } from '../code/codemirror.ts';
import { serveModels } from '../code/model.ts';
import { monacoModel } from '../code/monaco.ts';

serveModels((element) => codeMirrorModel(element) ?? monacoModel(element), isStaticCodeMirror);
