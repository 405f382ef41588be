"""The benchmarks: each suite races kt against a peer, and reports ratios against targets."""
