"""What a model may see of the repository: cited lines, attached files and answers to requests.

Start at `view.py`, which withholds and masks.
"""
