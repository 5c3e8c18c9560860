.PHONY: test-slow

# Real programs (tests/real), and the sanitizers and collector of hosts (tests/stress).
TEST_PACKAGES += piglit libclblast-dev python3-opencv default-jdk-headless libjna-java
TEST_PACKAGES += clang libclang-rt-dev util-linux libgc-dev
TEST_ALL_PACKAGES += hashcat
TEST_ALL_STEPS += test-slow

# Only the tests behind the tag, whose names begin with TestSlow.
test-slow: all
	$(GO) test -count=1 -timeout 1h -tags slow -run '^TestSlow' ./tests/real ./tests/stress
