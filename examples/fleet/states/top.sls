base:
  '*':
    - motd
  'role:web':
    - match: grain
    - site
