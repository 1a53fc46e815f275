"""What comes back from a model: finding the round in a paste, its writer, and repairs.

To handle another quirk, start at `split.py`, which calls each step. Undo a chat's damage in
`marks.py`, and a model's own habit in `normalise.py`. Add what you take out to the `Removals`, or
`add` refuses the reply, and add the damage to `tests/replies/damage.py`. Never change the parser or
the vocabulary in `protocol/` for it: that would change what stored rounds mean.

A citation mark such as `【4†source】` goes into `_EMPTY_MARK` in `markdown/marks.py`, and its first
characters into `_MAY_HAVE_MARKS`. That serves drafts too.
"""
