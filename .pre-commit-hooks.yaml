- id: encodingmatrix
  name: encodingmatrix
  description: Fail on pages that browsers will read in the wrong encoding.
  entry: encodingmatrix check
  language: python
  files: (?i)\.([sx]?html?|xht)$
  types: [file]
  # It uses all cores itself.
  require_serial: true
