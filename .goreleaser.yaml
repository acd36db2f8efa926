version: 2

before:
  hooks:
    - mkdir -p completions
    - sh -c 'for shell in bash zsh fish powershell; do go run ./cmd/tickscope completion $shell > completions/tickscope.$shell || exit; done'

builds:
  - main: ./cmd/tickscope
    binary: tickscope
    env: [CGO_ENABLED=0]
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]
    flags: [-trimpath]
    ldflags: ["-s -w -X main.releaseVersion=v{{ .Version }}"]
    mod_timestamp: "{{ .CommitTimestamp }}"

project_name: tickscope

archives:
  - formats: [tar.gz]
    format_overrides:
      - goos: windows
        formats: [zip]
    files:
      - README.md
      - completions/*
      - captures/*.pcap*
      - docs
      - examples
      - CONTRIBUTING.md

checksum:
  name_template: checksums.txt

release:
  draft: true
  github:
    owner: tickscope
    name: tickscope
