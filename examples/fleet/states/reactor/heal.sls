start the shop again:
  local.state.apply:
    - tgt: {{ data.id | json }}
    - args:
      - mods: shop
      - queue: True
