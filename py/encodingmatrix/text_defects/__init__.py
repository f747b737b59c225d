"""Defects in decoded text: lost characters, undecoded escapes, font encodings, visual Hebrew and unexpected BOMs."""
