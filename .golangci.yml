version: "2"

run:
  build-tags:
    - full

linters:
  default: standard
  enable:
    - bodyclose
    - errorlint
    - gocritic
    - gosec
    - misspell
    - modernize
    - nolintlint
    - revive
    - unconvert
    - unparam
  settings:
    gosec:
      excludes:
        - G104 # errcheck reports unhandled errors, and knows which of them mean nothing
        - G115 # it flags every conversion to a kernel's or a stored format's integer type, bounded or not
        # Running the user's programs and opening the user's paths is the product. A model's
        # paths go through internal/workspace, and its commands through Dispatch.
        - G204
        - G304
        - G702
        - G703
    nolintlint:
      require-explanation: true
      require-specific: true
    revive:
      rules:
        - name: blank-imports
        - name: context-as-argument
          arguments:
            - allowTypesBefore: "*testing.T,*testing.B,testing.TB"
        - name: context-keys-type
        - name: dot-imports
        - name: error-naming
        - name: error-return
        - name: error-strings
        - name: errorf
        - name: exported
        - name: increment-decrement
        - name: indent-error-flow
        - name: package-comments
        - name: range
        - name: receiver-naming
        - name: redefines-builtin-id
        - name: superfluous-else
        - name: time-naming
        - name: unexported-return
        - name: unreachable-code
        - name: var-declaration
        - name: var-naming
  exclusions:
    presets:
      - std-error-handling
    rules:
      - path: (_test\.go|test/[^/]*\.go|^e2e/.*)$ # tests and their helpers do not ship
        linters:
          - gosec
      - path: _(darwin|windows)\.go$ # system calls that x/sys does not wrap take their buffers as unsafe pointers
        linters:
          - gosec
        text: "^G103:"

formatters:
  enable:
    - gofumpt

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
