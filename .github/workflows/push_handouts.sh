#!/usr/bin/env bash
# push_handouts.sh FOLDER REPOSITORY VERSION: make the folder the one commit of the branch `handouts`.
set -euo pipefail
cd "$1"
branch=refs/heads/handouts

git init --quiet
old=$(git ls-remote "$2" "$branch" | cut -f 1)
if [ -n "$old" ]; then
  git fetch --quiet "$2" "$branch"
  # Our branch is one commit, with no parent, which this script made.
  if [[ $(git log -1 --format='%P|%cn|%s' "$old") != "|site|Handouts for "* ]]; then
    echo "The branch 'handouts' holds work that this workflow did not make, and is untouched." \
      "Rename it, and run the workflow again." >&2
    exit 1
  fi
fi

git add .
git -c user.name=site -c user.email= commit --quiet -m "Handouts for $3"
git push --quiet --force-with-lease="$branch:$old" "$2" "HEAD:$branch"
