# Builds the volunteer's program for each platform, and releases it when a tag such as v1.2.3 is
# pushed. Started by hand, it only builds.
name: Release the worker

on:
  push:
    tags: ["v[0-9]*"]
  workflow_dispatch:

permissions: {}

defaults:
  run:
    shell: bash

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        include:
          # A binary needs a glibc as new as its builder's, and the container's is 2.35.
          - { runner: ubuntu-24.04, container: "buildpack-deps:jammy", target: x86_64-unknown-linux-gnu }
          - { runner: ubuntu-24.04-arm, container: "buildpack-deps:jammy", target: aarch64-unknown-linux-gnu }
          - { runner: windows-latest, target: x86_64-pc-windows-msvc }
          - { runner: macos-latest, target: aarch64-apple-darwin }
          - { runner: macos-26-intel, target: x86_64-apple-darwin }
    runs-on: ${{ matrix.runner }}
    container: ${{ matrix.container }}
    timeout-minutes: 30
    permissions:
      contents: read
    env:
      TARGET: ${{ matrix.target }}
      # Volunteers need no Visual C++ runtime, and the runner no assembler.
      CARGO_TARGET_X86_64_PC_WINDOWS_MSVC_RUSTFLAGS: -C target-feature=+crt-static
      AWS_LC_SYS_PREBUILT_NASM: 1
      CARGO_PROFILE_RELEASE_STRIP: symbols
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - name: Install rustup
        if: matrix.container
        run: |
          curl --proto =https -fsS https://sh.rustup.rs | sh -s -- -y --default-toolchain none
          echo "$HOME/.cargo/bin" >> "$GITHUB_PATH"
      - name: Install Rust
        run: |
          rustup toolchain install stable --profile minimal --target "$TARGET" --no-self-update
          rustup default stable
      # A build whose advice differed would get every volunteer who ran it banned.
      - name: Check the advice on this platform
        run: cargo test --release --locked --target "$TARGET" -p npcgrid-advisor
      - name: Build
        run: cargo build --release --locked --target "$TARGET" -p npcgrid-worker
      - name: Pack
        run: |
          name="npcgrid-worker-$TARGET"
          mkdir "$name" dist
          cp -r LICENSE-APACHE LICENSE-MIT docs "$name"
          if [ "$RUNNER_OS" = Windows ]; then
            cp "target/$TARGET/release/npcgrid-worker.exe" "$name"
            7z a "dist/$name.zip" "$name"
          else
            cp "target/$TARGET/release/npcgrid-worker" "$name"
            tar -czf "dist/$name.tar.gz" "$name"
          fi
          "$name/npcgrid-worker" --version
      - uses: actions/upload-artifact@v7
        with:
          name: ${{ matrix.target }}
          path: dist
          if-no-files-found: error

  # The only job that may write, and it runs none of the code that was built.
  release:
    if: github.event_name == 'push'
    needs: build
    runs-on: ubuntu-latest
    timeout-minutes: 10
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v8
        with:
          merge-multiple: true
      # An immutable release takes no files once it is published. A draft that is there already, with
      # notes or from a run that failed, is used.
      - name: Upload to a draft, and then publish it
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
          TAG: ${{ github.ref_name }}
        run: |
          sha256sum npcgrid-worker-* > SHA256SUMS
          if ! is_draft=$(gh release view "$TAG" --json isDraft --jq .isDraft); then
            gh release create "$TAG" --draft --verify-tag --title "$TAG" --notes "See CHANGELOG.md."
          elif [ "$is_draft" != true ]; then
            echo "::error::$TAG is published already. Push the tag, and leave publishing to this workflow."
            exit 1
          fi
          gh release upload "$TAG" npcgrid-worker-* SHA256SUMS --clobber
          gh release edit "$TAG" --draft=false
