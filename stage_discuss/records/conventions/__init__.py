"""Laying out an outline or an extract as a folder's records are. It learns no new forms."""
