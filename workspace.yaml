load_from:
  - python_module:
      module_name: factpipe.defs
      location_name: factpipe
