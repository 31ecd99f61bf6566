# Publishes the site on GitHub Pages. In Settings > Pages, choose GitHub Actions as the source.
name: site

on:
  push:
  workflow_dispatch:

jobs:
  publish:
    if: github.ref_name == github.event.repository.default_branch
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    concurrency: site
    permissions:
      contents: write
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.deploy.outputs.page_url }}
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - run: python3 start.py site && rm -r site/.doctrees
        env:
          TFRECORD_COURSE_REPOSITORY: ${{ github.server_url }}/${{ github.repository }}
      - uses: actions/upload-pages-artifact@v5
        with:
          path: site
      - name: Push the branch from which Colab opens the handouts
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          gh auth setup-git
          bash .github/workflows/push_handouts.sh site/handout \
            "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY" "$GITHUB_SHA"
      - id: deploy
        uses: actions/deploy-pages@v5
