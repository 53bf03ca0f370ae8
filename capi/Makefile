# Builds and installs libpyvm: make -C capi install PREFIX=/usr/local

PREFIX ?= /usr/local
# 1 for a small library, with only the core of the standard library.
SMALL ?=
# For example, --no-default-features --features pyvm/library
CARGO_FLAGS ?=
# The folder of libraries that are already built, if cargo is not to build them.
BUILT ?=

version := $(shell sed -n 's/^version = "\(.*\)"/\1/p' ../Cargo.toml)
profile := $(if $(SMALL),small,release)
# Splitting functions, as .cargo/config.toml asks, would add 200 KB of unwinding tables.
unsplit := "-Cllvm-args=-enable-split-machine-functions=false"
# This target's linker, lld, can also merge identical functions.
x86_flags := target.x86_64-unknown-linux-gnu.rustflags=[$(unsplit), "-Clink-arg=-Wl,--icf=all"]
small_flags := --config '$(x86_flags)' --no-default-features -- -C link-arg=-Wl,-z,pack-relative-relocs
libraries := $(or $(BUILT),$(or $(CARGO_TARGET_DIR),../target)/$(profile))
root := $(DESTDIR)$(PREFIX)

.PHONY: library install header

library:
	$(if $(BUILT),,cargo rustc --profile $(profile) --package pyvm-capi $(CARGO_FLAGS) $(if $(SMALL),$(small_flags)))

install: library
	install -D -m 644 -t "$(root)/include" include/pyvm.h
	install -D -m 644 -t "$(root)/lib" "$(libraries)/libpyvm.a" "$(libraries)/libpyvm.so"
	install -D -m 644 -t "$(root)/lib/cmake/pyvm" pyvm-config.cmake
	install -d "$(root)/lib/pkgconfig"
	sed 's/@VERSION@/$(version)/' pyvm.pc.in >"$(root)/lib/pkgconfig/pyvm.pc"

# Needs cbindgen.
header:
	cbindgen --quiet --config cbindgen.toml --output include/pyvm.h src/lib.rs
