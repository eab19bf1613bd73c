// The stored site records. A record decides which chat a page counts as, so like the rest of the
// worker's state it is kept where no content script can write.

import type { SiteRecord } from '../site.ts';

/** The stored format. */
const format = 1;

function settled<T>(request: IDBRequest<T>): Promise<T> {
  return new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });
}

const opening = indexedDB.open('farhand-sites', format);
opening.onupgradeneeded = () => {
  for (const name of ['taught', 'overrides']) opening.result.createObjectStore(name);
};
const database = settled(opening);

function table<T>(name: string) {
  const use = async <R>(mode: IDBTransactionMode, act: (store: IDBObjectStore) => IDBRequest<R>) =>
    settled(act((await database).transaction(name, mode).objectStore(name)));
  return {
    get: (key: string) => use<T | undefined>('readonly', (store) => store.get(key)),
    all: () => use<T[]>('readonly', (store) => store.getAll()),
    put: (key: string, value: T) => use('readwrite', (store) => store.put(value, key)),
    delete: (key: string) => use('readwrite', (store) => store.delete(key)),
  };
}

/** By site id. */
export const taughtSites = table<SiteRecord>('taught');
/** By host id: the last good records, and why any later ones were refused. */
export const siteOverrides = table<{ records: SiteRecord[]; problem?: string }>('overrides');
