// Shows a call's images. They are drawn on canvases, because a site's content security policy can
// forbid every source that an <img> might have.

import { h } from '../../web/shared/dom.ts';

/** Twice the widest that one is shown, for dense screens. */
const maxPixels = 1_400;

export function imageView(file: File): HTMLElement {
  const canvas = h('canvas', { role: 'img', 'aria-label': file.name, width: 0, height: 0 });
  const caption = h('figcaption', {}, file.name);
  createImageBitmap(file).then(
    (bitmap) => {
      const scale = Math.min(1, maxPixels / Math.max(bitmap.width, bitmap.height));
      canvas.width = Math.ceil(bitmap.width * scale);
      canvas.height = Math.ceil(bitmap.height * scale);
      canvas.getContext('2d')?.drawImage(bitmap, 0, 0, canvas.width, canvas.height);
      bitmap.close();
    },
    () => caption.append(' (the browser cannot show this image)'),
  );
  return h('figure', {}, canvas, caption);
}
