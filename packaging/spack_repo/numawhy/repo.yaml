repo:
  namespace: numawhy
  api: v2.0
