#!/bin/sh
# Walks a discussion and a review through the real commands, in a scratch repository.
set -eu
unset GIT_DIR GIT_INDEX_FILE GIT_WORK_TREE
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
exec 2>&1

say() { printf '\n# %s\n' "$*"; }
show() { printf '$ %s\n' "$*"; "$@"; }

git init -q .
git config user.name Maintainer
git config user.email maintainer@example.com
mkdir -p src docs/adr
printf '%s\n\n' "# 1. Cache profiles" "Date: 2026-01-12" "## Status" Accepted "## Context" \
  "Profiles are read far more often than they change." "## Decision" > docs/adr/0001-cache-profiles.md
echo prompt.txt > .gitignore
echo "Keep them in a cache." >> docs/adr/0001-cache-profiles.md
printf 'def key(user):\n    return f"profile:{user}"\n' > src/cache.py
git add . && git -c commit.gpgsign=false commit -qm "Add the cache"

say "Start a discussion."
show discuss new "Cache keys" -p "Proposer (terminal)" -p "Critic (web chat)" \
  --context "Users see stale profiles after a deploy. What should we change?"
file=$(echo .discuss/cache-keys-*.md)

say "The first chat cannot see the code, so it asks. These replies are canned; no model is called."
if printf '### Requests\n- search: profile:\n' | show discuss add --as Proposer; then exit 1; fi

say "Now it writes its round."
show discuss add --as Proposer <<'REPLY'
### Points
- P1: The key holds no version, so entries outlive a deploy. — evidence: src/cache.py:2
- P2: A 60 s expiry is enough. — evidence: unverified — presumed
REPLY

say "Write the prompt for the next one."
show discuss handoff

say "Its reply skips P2, so it is refused, with a prompt that asks for the repair."
if show discuss add <<'REPLY'; then exit 1; fi
Happy to help!

```markdown
## Round 2 — Critic (web chat)

**Responses**
- **P1:** Agree. The key is only the user's id. [cite: 3]

**New points**
- P3: Put the build id in the key. — evidence: src/cache.py:1-2
```
REPLY

say "The missing line is enough."
echo "P2 refute: billing reads profiles, and cannot bear a stale minute." | show discuss add

say "An agent appends its round, but also rewrites what it said in Round 1."
sed 's/A 60 s expiry is enough/An expiry may help/' "$file" > rewritten && mv rewritten "$file"
cat >> "$file" <<ROUND

## Round 3 — Proposer (terminal) — $(date +%Y-%m-%d)

### Responses
- P2 withdraw: I had not thought of billing.
- P3 agree: it needs no flush at deploy time.
ROUND
if show discuss lint; then exit 1; fi

say "Put Round 1 back, and keep Round 3."
show discuss restore cache
show discuss status

say "You decide. The prompt asks a chat for the record, in the form of those in docs/adr/."
printf '$ discuss promote --prompt --decision "Put the build id in every cache key." > prompt.txt\n'
discuss promote --prompt --decision "Put the build id in every cache key." > prompt.txt

say "The tool checks the answer's tags against the standings, removes them, and writes the file."
show discuss promote --from - --yes <<DRAFT
BEGIN RECORD
File: docs/adr/0002-put-the-build-id-in-every-cache-key.md
Applies to: src/cache.py

# 2. Put the build id in every cache key

Date: $(date +%Y-%m-%d)

## Status

Accepted

## Context

Users see stale profiles after a deploy. A key is only the user's id, so its entry outlives a
deploy. [P1]

## Decision

Put the build id in every cache key. [user] A deploy then needs no flush. [P3]

A 60 s expiry was dropped: billing reads profiles, and cannot bear a stale minute. [not P2]
END RECORD
DRAFT
show cat docs/adr/0002-*.md
show discuss why src/cache.py

say "Later, a branch changes the key again. Its reviewer gets the diff, and that decision."
git add . && git -c commit.gpgsign=false commit -qm "Record the decision on cache keys"
printf 'def key(user, shop):\n    return f"profile:{shop}:{user}"\n' > src/cache.py
show discuss new "Review" --diff HEAD -p "Reviewer (web chat)"
discuss handoff --inline > prompt.txt
echo "- P1: The key has no build id, which record 2 asks for. — evidence: src/cache.py:2" | show discuss add
if show discuss status --check --markdown; then exit 1; fi

say "After the fix, the reviewer gets the new diff, and the check passes."
printf 'def key(user, shop, build):\n    return f"profile:{build}:{shop}:{user}"\n' > src/cache.py
discuss handoff --inline > prompt.txt
echo "- P1 withdraw: the key has it now." | show discuss add
show discuss status --check
