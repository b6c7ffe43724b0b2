version: 2
project_name: clawgate

before:
  hooks:
    - mkdir -p .completions
    - sh -c 'for shell in bash zsh fish; do CGO_ENABLED=0 go run -trimpath ./cmd/clawgate completion $shell > .completions/clawgate.$shell || exit; done'

builds:
  - main: ./cmd/clawgate
    env: [CGO_ENABLED=0]
    flags: [-trimpath]
    ldflags: ["-s -w -X {{ .ModulePath }}/internal/self.release=v{{ .Version }}"]
    mod_timestamp: "{{ .CommitTimestamp }}"
    # .ci/targets reads this list.
    targets:
      - linux_amd64
      - linux_arm64
      - linux_arm_7
      - linux_riscv64
      - darwin_amd64
      - darwin_arm64
      - windows_amd64

archives:
  - formats: [tar.gz]
    format_overrides:
      - goos: windows
        formats: [zip]
    files: [LICENSE, README.md, CHANGELOG.md, config.example.json, docs/*.md, docs/images/*.png]

nfpms:
  - formats: [deb]
    file_name_template: "{{ .ConventionalFileName }}"
    description: An LLM agent in your chats, on a bus that loses nothing
    maintainer: The Clawgate authors
    license: MIT
    section: net
    dependencies: [ca-certificates]
    suggests: [poppler-utils]
    contents:
      - {src: LICENSE, dst: /usr/share/doc/clawgate/copyright}
      - {src: README.md, dst: /usr/share/doc/clawgate/README.md}
      - {src: config.example.json, dst: /usr/share/doc/clawgate/config.example.json}
      - {src: CHANGELOG.md, dst: /usr/share/doc/clawgate/CHANGELOG.md}
      - {src: docs/*.md, dst: /usr/share/doc/clawgate/docs/}
      - {src: docs/images/*.png, dst: /usr/share/doc/clawgate/docs/images/}
      - {src: .completions/clawgate.bash, dst: /usr/share/bash-completion/completions/clawgate}
      - {src: .completions/clawgate.zsh, dst: /usr/share/zsh/vendor-completions/_clawgate}
      - {src: .completions/clawgate.fish, dst: /usr/share/fish/vendor_completions.d/clawgate.fish}

snapshot:
  version_template: "{{ incpatch .Version }}-dev.{{ .ShortCommit }}"

changelog:
  disable: true # CHANGELOG.md is the record
