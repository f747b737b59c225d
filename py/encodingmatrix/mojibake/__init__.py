"""Mojibake detection and repair.

- `generators` builds candidates from the tables in `wrong_decoders`, `utf_8_recovery` and `text_transformations`.
- `search` ranks the candidates for a short text by the weighted `features`, unless one of the `early_exits` applies.
  Both use `classifier`.
- `driver` processes a text of any length: `word_filter` selects the words to search, and `fixer` applies the
  transformation chains that those searches find to every segment.
- `strings` and `documents` are the entry points. Each supplies the driver with chunks and segments.
"""
