# The steps in the life of an implementer's worktree. worktree.go adds a line that
# calls one, and sets MAIN (the workspace), BRANCH, BASE, TARGET, COMMIT, KEEP and MESSAGE.
# A step that declines prints why, and ends with exit code 3; 4 means that the branch is gone,
# and 5 that the workspace has moved on.
set -eu -o pipefail
unset GIT_DIR GIT_WORK_TREE GIT_INDEX_FILE
export GIT_OPTIONAL_LOCKS=0

git() {
  command git -c core.hooksPath=/dev/null -c commit.gpgSign=false -c merge.autoStash=false -c merge.verifySignatures=false \
    -c core.quotePath=false -c gc.auto=0 -c maintenance.auto=false -c submodule.recurse=false "$@"
}
decline() { echo "$*"; exit 3; }
list() { sed -n 1,10p | paste -sd, - | sed 's/,/, /g'; }
identify() {
  git var GIT_COMMITTER_IDENT >/dev/null 2>&1 && git var GIT_AUTHOR_IDENT >/dev/null 2>&1 ||
    export GIT_AUTHOR_NAME=farhand GIT_COMMITTER_NAME=farhand GIT_AUTHOR_EMAIL=farhand@localhost GIT_COMMITTER_EMAIL=farhand@localhost
}
on_target() {
  [ "$(git -C "$MAIN" symbolic-ref -q HEAD || echo HEAD)" = "$TARGET" ] || decline "the workspace is no longer on ${TARGET#refs/heads/}"
}
# common prints the folder of the user's repository.
common() { git -C "$MAIN" -C "$(git -C "$MAIN" rev-parse --git-common-dir)" rev-parse --absolute-git-dir; }

# save points the branch, in the user's repository, at what is checked out here.
save() {
  if [ -d .git/lfs/objects ]; then # a fetch does not carry these
    store=$(common)
    (cd .git && find lfs/objects -type f) | while IFS= read -r file; do
      [ -e "$store/$file" ] || { mkdir -p "$store/${file%/*}"; cp ".git/$file" "$store/$file.part"; mv "$store/$file.part" "$store/$file"; }
    done
  fi
  git -C "$MAIN" fetch -q --no-tags --no-write-fetch-head --no-recurse-submodules "$PWD" "+HEAD:refs/heads/$BRANCH"
}

# clone makes a repository here that borrows the objects of the user's, and treats files as
# that does. A linked worktree would have to write there, beside the user's index and branches.
clone() {
  git clone -q --shared --no-checkout --template= --branch "$BRANCH" "$MAIN" .
  mkdir -p .git/info
  [ -s .git/objects/info/alternates ] || echo "$(common)/objects" >.git/objects/info/alternates # git lends nothing of a shallow one
  for file in info/exclude info/attributes info/sparse-checkout; do
    (cd "$MAIN"; cat "$(git rev-parse --git-path $file)" 2>/dev/null || true) >.git/$file
  done
  wanted='^(user\.(name|email)|core\.(autocrlf|eol|excludesfile|attributesfile|sparsecheckout.*)|filter\..*)$'
  while IFS= read -r -d '' scope && IFS= read -r -d '' setting; do
    case $scope in local | worktree) git config "${setting%%$'\n'*}" "${setting#*$'\n'}" ;; esac
  done < <(git -C "$MAIN" config --null --show-scope --get-regexp "$wanted")
  git read-tree -mu HEAD
}

# open checks the branch out here, making it if it is new, and prints BASE and TARGET.
open() {
  type -P git >/dev/null || decline "git is not installed"
  head=$(git -C "$MAIN" rev-parse -q --verify 'HEAD^{commit}') || decline "the repository has no commit yet"
  if ! git -C "$MAIN" rev-parse -q --verify "refs/heads/$BRANCH" >/dev/null; then
    [ -z "$BASE" ] || exit 4
    git -C "$MAIN" branch -q --no-track "$BRANCH" "$head"
  fi
  [ -e .git ] || clone
  find .git .git/refs/heads/farhand -maxdepth 1 -name '*.lock' -delete 2>/dev/null || true # of a git that was killed: none runs here now
  git merge-base "$head" HEAD
  git -C "$MAIN" symbolic-ref -q HEAD || echo HEAD
}

# take merges a commit, or fails with the files as they were.
take() {
  git merge -q --ff --no-edit -m "$2" "$1" >&2 && return
  git merge --abort || true
  echo "it conflicts with newer commits; run git merge $1, resolve the conflicts, and commit" >&2
  exit 1
}

# commit puts all that is here on the branch.
commit() {
  identify
  [ -z "$(git ls-files --unmerged)" ] || { echo "it left a conflict unresolved" >&2; exit 1; }
  git merge-base --is-ancestor "refs/heads/$BRANCH" HEAD || { echo "it left its branch, and commits on that" >&2; exit 1; }
  git add --all
  nested=$(git diff --cached --raw --no-renames --diff-filter=A "$BASE" | sed -n $'s/^:000000 160000 [^\t]*\t//p' | list)
  [ -z "$nested" ] || { echo "it made a repository of its own, whose files a commit would not keep: $nested" >&2; exit 1; }
  git diff --cached --quiet || git commit -q -m "$MESSAGE"
  # The user may have committed to the branch. A tip that was once checked out here has only been amended.
  if theirs=$(git -C "$MAIN" rev-parse -q --verify "refs/heads/$BRANCH") && ! git log -g --format=%H | grep -x "$theirs" >/dev/null; then
    take "$theirs" "Merge $BRANCH"
  fi
  save
}

# release gives the worktree up. A branch with nothing on it goes too.
release() { [ "$(git rev-parse HEAD)" != "$BASE" ] || { discard; echo empty; exit; }; }

# discard deletes the branch, unless it has commits that would go with it.
discard() {
  if git -C "$MAIN" merge-base --is-ancestor "refs/heads/$BRANCH" "$TARGET"; then
    git -C "$MAIN" update-ref -d "refs/heads/$BRANCH"
  fi
}

# combine releases, and prints a commit that joins the branch to the user's. That
# is made here, so that a conflict never reaches the user's files.
combine() {
  release
  identify
  on_target
  tip=$(git rev-parse HEAD) head=$(git -C "$MAIN" rev-parse HEAD)
  git merge-base --is-ancestor "$BASE" "$head" || decline "the commit that it began from is no longer on ${TARGET#refs/heads/}"
  if ! git merge-base --is-ancestor "$head" "$tip"; then
    git checkout -q --detach "$head" || decline "the workspace's latest commit could not be checked out"
    git merge -q --ff --no-edit -m "Merge $BRANCH" "$tip" >&2 ||
      decline "it conflicts with newer commits in: $(git diff --name-only --diff-filter=U | list)"
  fi
  save
  git rev-parse HEAD
}

# seal commits, takes back any change to the file KEEP, and joins the user's latest
# commit to the branch. It prints that commit, and the result.
seal() {
  on_target
  commit
  head=$(git -C "$MAIN" rev-parse HEAD)
  git merge-base --is-ancestor "$BASE" "$head" || decline "the commit that it began from is no longer on ${TARGET#refs/heads/}"
  from=$(git merge-base HEAD "$head")
  if ! git diff --quiet "$from" HEAD -- ":(literal)$KEEP"; then
    git restore -q --source="$from" --staged --worktree -- ":(literal)$KEEP"
    git commit -q -m "Leave $KEEP as it was"
  fi
  take "$head" "Merge ${TARGET#refs/heads/} into $BRANCH"
  save
  echo "$head"
  git rev-parse HEAD
}

# inspect shows COMMIT, if that is still what is here once untracked files are removed.
inspect() {
  git clean -fdq
  # The index can tell git to overlook a file. Only a sparse checkout has cause to, and its file is absent.
  overlooked() { git ls-files -v | sed -n 's/^[a-zS] //p' | while IFS= read -r file; do [ ! -e "$file" ] || echo "$file"; done; }
  differing=$({ git diff --name-only "$COMMIT" --; overlooked; } | list)
  [ -z "$differing" ] || { echo "the checks changed these tracked files, or git is told to overlook them: $differing" >&2; exit 1; }
  git diff --no-color --no-ext-diff --no-textconv --stat=120 --patch "$BASE" "$COMMIT"
}

# advance runs in the workspace, and is safe to repeat.
advance() {
  on_target
  ! git merge-base --is-ancestor "$COMMIT" HEAD || exit 0
  git merge-base --is-ancestor "$BASE" HEAD && git merge-base --is-ancestor HEAD "$COMMIT" || exit 5
  forward
}

land() {
  forward
  discard || true
}

# forward runs in the workspace, and moves it forward to COMMIT or does nothing at all.
forward() {
  on_target
  for state in MERGE_HEAD CHERRY_PICK_HEAD REVERT_HEAD BISECT_LOG rebase-merge rebase-apply; do
    [ ! -e "$(git rev-parse --git-path $state)" ] || decline "the workspace is in the middle of a merge, rebase or the like"
  done
  changed() { git diff -z --name-only --no-renames HEAD "$COMMIT"; }
  both=$(comm -12 <(changed | tr '\0' '\n' | sort) <(git status --porcelain --no-renames -z | tr '\0' '\n' | cut -c4- | sort) | list)
  [ -z "$both" ] || decline "the user has uncommitted changes in: $both"
  # git would stop halfway at a protected file.
  while IFS= read -r -d '' file; do
    at=./$file
    while [ ! -e "$at" ] || [ -L "$at" ]; do at=${at%/*}; done
    [ -w "$at" ] && { [ -d "$at" ] || [ -w "${at%/*}" ]; } || decline "it changes $file, which is read-only in the workspace"
  done < <(changed)
  said=$(git merge -q --ff-only --no-overwrite-ignore "$COMMIT" 2>&1) || decline "git refused: $(echo "$said" | sed -n 1,4p | tr -s '\n\t' ' ')"
}
