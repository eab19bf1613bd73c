/** A file or folder in the workspace or in its scratch folder. */
export class Place {
  constructor(
    readonly root: 'workspace' | 'scratch',
    readonly names: readonly string[] = [],
  ) {}

  /** Reads what follows `#files/` in an address. */
  static parse(subpath: string): Place {
    const [root, ...names] = subpath.split('/').filter(Boolean);
    return new Place(root === 'scratch' ? root : 'workspace', names.map(decoded));
  }

  get href(): string {
    return ['#files', this.root, ...this.names.map(encodeURIComponent)].join('/');
  }

  /** The path as the API takes it. */
  get path(): string {
    if (this.root === 'scratch') return ['$SCRATCH', ...this.names].join('/');
    // A real folder may be called ~ or $SCRATCH.
    return /^[~$]/.test(this.names[0] ?? '') ? `./${this.names.join('/')}` : this.names.join('/');
  }

  /** The route that uploads and downloads it. */
  get transferRoute(): string {
    return `/v1/files/${encodeURIComponent(this.path)}`;
  }

  /** Takes a name, or a relative path. */
  child(path: string): Place {
    return new Place(this.root, [...this.names, ...path.split('/').filter(Boolean)]);
  }
}

function decoded(name: string): string {
  try {
    return decodeURIComponent(name);
  } catch {
    return name; // typed by hand, with a bare %
  }
}
