name: AppImage

on:
  push:
    branches: [main]
    tags: ["v*"]
  workflow_dispatch:

jobs:
  appimage:
    runs-on: docker-builder
    env:
      TAG: ${{ startsWith(github.ref, 'refs/tags/') && github.ref_name || '' }}
    steps:
      - uses: actions/checkout@v4

      - name: Build and try the AppImage
        run: scripts/in-docker.sh build "$TAG"

      # Forgejo does not work with version 4 of this action.
      - uses: actions/upload-artifact@v3
        with:
          name: edufeed-agent-appimage
          path: build/dist/
          if-no-files-found: error
          retention-days: 14

      - name: Publish the release
        if: startsWith(github.ref, 'refs/tags/')
        run: scripts/in-docker.sh publish "$TAG" https://git.edufeed.org/edufeed/edufeed-agent-connect
        env:
          RELEASE_TOKEN: ${{ secrets.RELEASE_TOKEN }}

      - name: Remove the build image
        if: always()
        run: scripts/in-docker.sh clean
