# Run by `make dist`, through packaging/build, which first generates what is in .cache/dist and sets Go's flags.
version: 2
project_name: farhand

snapshot:
  # What the binary says of itself, so that a file's name and `farhand version` cannot differ.
  version_template: "{{ .Env.FARHAND_VERSION }}"

builds:
  - main: ./cmd/farhand
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]
    env: [CGO_ENABLED=0]
    ldflags: [-s -w]

archives:
  - id: farhand
    name_template: "farhand_{{ .Version }}_{{ .Os }}_{{ .Arch }}"
    wrap_in_directory: true
    format_overrides:
      - goos: windows
        formats: [zip]
    builds_info: {owner: root, group: root, mode: 0755}
    files:
      - {src: LICENSE, info: &plain {owner: root, group: root, mode: 0644}}
      - {src: README.md, info: *plain}
      - {src: docs, info: *plain}
      - {src: ".cache/dist/{{ .Os }}/THIRD-PARTY-NOTICES.txt", strip_parent: true, info: *plain}
      - {src: .cache/dist/farhand.1, strip_parent: true, info: *plain}
      - {src: .cache/dist/completions/*, dst: completions, strip_parent: true, info: *plain}
  - id: chrome
    meta: true
    name_template: "farhand-extension_{{ .Version }}_chrome"
    formats: [zip]
    files:
      - {src: .cache/dist/chrome/*, strip_parent: true}
      - LICENSE
  - id: firefox
    meta: true
    name_template: "farhand-extension_{{ .Version }}_firefox"
    formats: [zip]
    files:
      - {src: .cache/dist/firefox/*, strip_parent: true}
      - LICENSE

nfpms:
  - formats: [deb, rpm]
    file_name_template: "farhand_{{ .Version }}_{{ .Arch }}"
    maintainer: The farhand authors
    homepage: https://github.com/farhand-dev/farhand
    license: MIT
    section: devel
    priority: optional
    description: |-
      Give an AI chat hands on your own machine
      A model writes a block in a chat page, you click Run, and it runs in a
      sandboxed terminal in your project. This package holds the host, the relay,
      the dashboard and the browser extension, as one program.
    dependencies: [bubblewrap]
    # Certificates to reach a relay, git for subagents and skills, and nsenter for a workspace's shared loopback.
    recommends: [ca-certificates, git]
    overrides:
      rpm:
        recommends: [ca-certificates, git, util-linux]
    umask: 0o022
    contents:
      - {src: .cache/dist/completions/farhand.bash, dst: /usr/share/bash-completion/completions/farhand}
      - {src: .cache/dist/completions/farhand.fish, dst: /usr/share/fish/vendor_completions.d/farhand.fish}
      - {src: .cache/dist/completions/_farhand, dst: /usr/share/zsh/vendor-completions/_farhand, packager: deb}
      - {src: .cache/dist/completions/_farhand, dst: /usr/share/zsh/site-functions/_farhand, packager: rpm}
      - {src: .cache/dist/farhand.1.gz, dst: /usr/share/man/man1/farhand.1.gz}
      - {dst: /usr/share/doc/farhand, type: dir}
      - {src: README.md, dst: /usr/share/doc/farhand/README.md}
      - {src: docs, dst: /usr/share/doc/farhand/docs, type: tree}
      - {src: .cache/dist/linux/THIRD-PARTY-NOTICES.txt, dst: /usr/share/doc/farhand/THIRD-PARTY-NOTICES.txt}
      - {src: LICENSE, dst: /usr/share/doc/farhand/copyright, packager: deb}
      - {dst: /usr/share/licenses/farhand, type: dir, packager: rpm}
      - {src: LICENSE, dst: /usr/share/licenses/farhand/LICENSE, type: license, packager: rpm}
    deb:
      lintian_overrides:
        - statically-linked-binary # so that one binary runs on every distribution

checksum:
  name_template: checksums.txt

changelog:
  disable: true
