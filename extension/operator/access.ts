// The browser's permission to read a site. It can be asked for only at once, within a click.

/** A permission covers every port of a host. */
function covering(origins: string[]): chrome.permissions.Permissions {
  return {
    origins: origins.map((origin) => new URL(origin)).map(({ protocol, hostname }) => `${protocol}//${hostname}/*`),
  };
}

export function hasAccess(origins: string[]): Promise<boolean> {
  return chrome.permissions.contains(covering(origins));
}

export async function obtainAccess(origins: string[]): Promise<void> {
  if (await chrome.permissions.request(covering(origins))) return;
  throw new Error('The browser did not let farhand read this site. Try again, and choose Allow.');
}
