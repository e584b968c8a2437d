base:
  '*':
    - team
  'web*':
    - site
