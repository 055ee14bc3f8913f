name: tensift
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.13
  - pytorch=2.14.1=cpu*
  - libtorch=2.14.1=cpu*
  - numpy
  # Inductor builds its kernels with this g++; without it, it silently emits scalar code.
  - gxx
  # The oldest glibc that tensift runs on, and so the one to build against.
  - sysroot_linux-64=2.28
  - clangxx=22.1.0
  - clang-tools=22.1.0
  - compiler-rt=22.1.0
  - llvmdev=22.1.0
  - lld
  - cmake
  - ninja
  - ccache
  - libboost-devel
  - fmt
  - nlohmann_json
  - sqlitecpp
  - libsqlite
  - inja
  - cpp-httplib
  - libseccomp
  # For reading, reducing and formatting scripts. A user's own --python needs none of them.
  - beautifulsoup4
  - libcst
  - markdown-it-py
  - nbformat
  - ruff
  - gtest
  - gmock
  - mypy
  - pytest
  - shellcheck
