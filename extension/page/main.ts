// The script that runs in the page's own world, to read what editors keep out of the document.
// The page can watch and forge all that happens here, so it holds no key and decides nothing.

import { serveCodeMirror } from '../code/codemirror.ts';

serveCodeMirror();
