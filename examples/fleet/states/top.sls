base:
  '*':
    - motd
  'role:web':
    - match: grain
    - site
  web1:
    - shop
