/**
 * Returns a function that runs tasks, `width` at a time and the latest first: in a long chat the
 * newest blocks are the ones on screen.
 */
export function limiter(width: number): <T>(task: () => Promise<T>) => Promise<T> {
  const waiting: (() => void)[] = [];
  let free = width;
  return async (task) => {
    if (free > 0) free--;
    else await new Promise<void>((resolve) => waiting.push(resolve));
    try {
      return await task();
    } finally {
      const next = waiting.pop();
      if (next) next();
      else free++;
    }
  };
}
