// Chat sites are data: everything that differs between them is a field of a record in sites.json.

import records from './sites.json';

export interface Site {
  id: string;
  name: string;
  /** Scheme and host; any port matches. The manifest's match patterns derive from these. */
  origins: string[];
  /** A regular expression on the path whose first group is the id. A new chat has none yet. */
  conversationId: string;
  /** Attributes that hold a message's id, on the message, a descendant or an ancestor. */
  messageIdAttributes: string[];
  /** The most that the composer can send, where known. */
  maxChars: number | null;
  selectors: {
    /** For these four, every match of any selector counts. */
    assistant: string[];
    user: string[];
    reasoning: string[];
    codeBlock: string[];
    /** Any match means that an answer is still being written. */
    streaming: string[];
    /** For these two, the first selector that matches wins. */
    codeText: string[];
    composer: string[];
  };
}

const sites: Site[] = records;

export function siteAt(url: URL): Site | undefined {
  return sites.find((site) => site.origins.includes(`${url.protocol}//${url.hostname}`));
}

/** The id of the conversation that `url` shows, or '' in a chat that has none yet. */
export function conversationAt(site: Site, url: URL): string {
  return new RegExp(site.conversationId).exec(url.pathname)?.[1] ?? '';
}
