# Builds and installs libpyvm: make -C capi install PREFIX=/usr/local

PREFIX ?= /usr/local
# --no-default-features leaves out the heavy modules, such as SQLite and TLS.
CARGO_FLAGS ?=
# The folder of libraries that are already built, if cargo is not to build them.
BUILT ?=

version := $(shell sed -n 's/^version = "\(.*\)"/\1/p' ../Cargo.toml)
libraries := $(or $(BUILT),$(or $(CARGO_TARGET_DIR),../target)/release)
root := $(DESTDIR)$(PREFIX)

.PHONY: library install header

library:
	$(if $(BUILT),,cargo build --release --package pyvm-capi $(CARGO_FLAGS))

install: library
	install -D -m 644 -t "$(root)/include" include/pyvm.h
	install -D -m 644 -t "$(root)/lib" "$(libraries)/libpyvm.a" "$(libraries)/libpyvm.so"
	install -D -m 644 -t "$(root)/lib/cmake/pyvm" pyvm-config.cmake
	install -d "$(root)/lib/pkgconfig"
	sed 's/@VERSION@/$(version)/' pyvm.pc.in >"$(root)/lib/pkgconfig/pyvm.pc"

# Needs cbindgen.
header:
	cbindgen --quiet --config cbindgen.toml --output include/pyvm.h src/lib.rs
