# conda-forge's TensorFlow is older than the course needs, so conda supplies only Python.
name: tfrecord-course
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - pip
  - pip:
      - --constraint constraints.txt
      - --editable .[test]
