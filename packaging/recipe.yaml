# rattler-build build --recipe packaging/recipe.yaml --channel conda-forge
context:
  torch: 2.14.1
  llvm: 22.1.0

package:
  name: tensift
  version: 0.1.0

source:
  path: ..

build:
  script:
    - unset CFLAGS CXXFLAGS CPPFLAGS LDFLAGS
    - >-
      cmake -S . -B build -G Ninja -DBUILD_TESTING=OFF -DTENSIFT_PYTHON:STRING=python
      -DCMAKE_PREFIX_PATH="$PREFIX" -DCMAKE_INSTALL_PREFIX="$PREFIX"
    - cmake --build build --parallel "$CPU_COUNT"
    - cmake --install build --strip
    - mkdir -p "$PREFIX/share/bash-completion/completions"
    - '"$PREFIX/bin/tensift" completion bash >"$PREFIX/share/bash-completion/completions/tensift"'

requirements:
  build:
    - clangxx ==${{ llvm }}
    - compiler-rt ==${{ llvm }}
    - gxx
    - sysroot_${{ target_platform }} 2.28.*
    - lld
    - cmake
    - ninja
  host:
    - libtorch ==${{ torch }} cpu*
    - llvmdev ==${{ llvm }}
    - libboost-devel
    - fmt
    - nlohmann_json
    - sqlitecpp
    - libsqlite
    - inja
    - cpp-httplib
    - libseccomp
  run:
    - python 3.13.*
    - pytorch ==${{ torch }} cpu*
    - libllvm22 >=${{ llvm }}
    - numpy
    - libseccomp
    - beautifulsoup4
    - libcst
    - markdown-it-py
    - nbformat
    - ruff
    # For the packages of the targets triton and onnx.
    - pip
    # Inductor builds its kernels with it.
    - gxx
    # Campaigns and reductions build theirs faster with these.
    - clangxx ==${{ llvm }}
    - lld

tests:
  - script:
      - tensift --version
      - tensift fuzz --runs 5 --seed 1
      - tensift doctor

about:
  summary: A differential fuzzer and repro minimizer for tensor compilers
  license: MIT
  license_file: LICENSE
