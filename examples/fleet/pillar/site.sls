site:
  greeting: Hello from {{ grains.id }}
