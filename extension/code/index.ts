import { codeMirror } from './codemirror.ts';
import { monaco } from './monaco.ts';
import { plain } from './plain.ts';
import type { Code, CodeReader } from './reader.ts';

const virtualised: CodeReader[] = [codeMirror, monaco];

/** Reads the element that holds a block's code. The markup picks the reader, since sites mix them. */
export function readCode(element: Element): Code {
  return (virtualised.find((reader) => reader.accepts(element)) ?? plain).read(element);
}
