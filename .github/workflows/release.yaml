name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

defaults:
  run:
    shell: bash

# Nothing that is published comes from a cache, and only the last job can write.
jobs:
  check:
    runs-on: ubuntu-24.04
    timeout-minutes: 5
    outputs:
      version: ${{ steps.check.outputs.version }}
      prerelease: ${{ steps.check.outputs.prerelease }}
      image: ${{ steps.check.outputs.image }}
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - id: check
        run: scripts/package-release check "$GITHUB_REF_NAME" >>"$GITHUB_OUTPUT"

  test:
    needs: check
    uses: ./.github/workflows/test.yaml

  linux:
    needs: [check, test]
    strategy:
      matrix:
        include:
          - {runner: ubuntu-24.04, arch: amd64}
          - {runner: ubuntu-24.04-arm, arch: arm64}
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 60
    env:
      ARCH: ${{ matrix.arch }}
      IMAGE: ${{ needs.check.outputs.image }}:${{ needs.check.outputs.version }}-${{ matrix.arch }}
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - name: Build the image
        run: |
          docker build --tag "$IMAGE" \
            --label "org.opencontainers.image.source=$GITHUB_SERVER_URL/$GITHUB_REPOSITORY" \
            --label "org.opencontainers.image.revision=$GITHUB_SHA" .
          docker run --rm "$IMAGE" --version
          mkdir -p target/out/images
          docker save --output "target/out/images/$ARCH.tar" "$IMAGE"
      # Built on the runner itself, they would need its newer glibc.
      - name: Pack the image's binaries
        run: |
          docker cp "$(docker create "$IMAGE"):/usr/local/bin" target/bin
          scripts/package-release binaries target/bin "linux-$ARCH" target/out/assets
      - uses: actions/upload-artifact@v7
        with:
          name: linux-${{ matrix.arch }}
          path: target/out
          if-no-files-found: error
          retention-days: 7

  macos:
    needs: test
    strategy:
      matrix:
        include:
          - {runner: macos-15-intel, arch: amd64}
          - {runner: macos-15, arch: arm64}
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 90
    env:
      ARCH: ${{ matrix.arch }}
      RUSTUP_TOOLCHAIN: "1.95"
      # Or the C in the dependencies would be built for the runner's own macOS.
      MACOSX_DEPLOYMENT_TARGET: "11.0"
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --no-self-update
      - run: cargo build --release --locked --workspace --bin barricade --bin barricade-load
      - run: scripts/package-release binaries target/release "macos-$ARCH" target/out/assets
      - uses: actions/upload-artifact@v7
        with:
          name: macos-${{ matrix.arch }}
          path: target/out
          if-no-files-found: error
          retention-days: 7

  publish:
    needs: [check, linux, macos]
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    permissions:
      contents: write
      packages: write
    env:
      IMAGE: ${{ needs.check.outputs.image }}
      VERSION: ${{ needs.check.outputs.version }}
      PRERELEASE: ${{ needs.check.outputs.prerelease }}
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/download-artifact@v8
        with:
          path: target/out
          merge-multiple: true
      - name: Pack the chart, the checksums and the notes
        run: |
          scripts/package-release chart target/out/assets
          scripts/package-release checksums target/out/assets
          scripts/package-release notes >target/notes.md
      - name: Sign in to the registry
        env:
          TOKEN: ${{ github.token }}
        run: |
          docker login "${IMAGE%%/*}" --username "$GITHUB_ACTOR" --password-stdin <<<"$TOKEN"
          helm registry login "${IMAGE%%/*}" --username "$GITHUB_ACTOR" --password-stdin <<<"$TOKEN"
      - name: Publish the image
        run: |
          for arch in amd64 arm64; do
            docker load --input "target/out/images/$arch.tar"
            docker push "$IMAGE:$VERSION-$arch"
          done
          docker buildx imagetools create --tag "$IMAGE:$VERSION" "$IMAGE:$VERSION-"{amd64,arm64}
      - name: Publish the chart
        run: helm push "target/out/assets/barricade-$VERSION.tgz" "oci://$IMAGE/charts"
      # Last, so that a release that can be seen is whole.
      - name: Publish the release
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          gh release create "v$VERSION" target/out/assets/* --verify-tag --prerelease="$PRERELEASE" \
            --title "Barricade $VERSION" --notes-file target/notes.md
