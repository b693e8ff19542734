# The row that `dsh plugin add` inserts into a profile. Its `config` accepts any of Reynard's settings.
- insert:
    - id: reynard
      name: reynard
