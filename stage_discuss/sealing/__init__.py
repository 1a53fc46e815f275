"""Keeping rounds from being changed or lost.

A round is *sealed* once another follows it, or a command such as `add` or `handoff` has accepted
it. It may not change after that. Each discussion has a *history*, a log that *records* its rounds,
and the history has a *backup* in git's folder. The *baseline* is what the file should hold, by its
history and its commit. `lint` reports each *violation* of it, and `restore` undoes them.

    transaction   every write: lock, read, record, replace
    preconditions what must be true before a discussion goes on
    recording     bringing the history up to date with the file
    baseline      comparing a file with recorded rounds; `formatting` says what does not count
    commits       the baseline of a tracked file
    accidents     what git or an editor did unasked
    backup        the copies in git's folder; `backup_sync` keeps them in step
    deleted       discussions whose file is gone; `renames` finds those that only moved
    restore       putting rounds back, with `rebuild`; from a `conflict`, with `merge`
"""
