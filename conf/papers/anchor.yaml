# What the anchor-model paper shows and claims, by the names of the systems that repeat it.
# `svk report` fills in the tables, draws the figures and judges the claims; docs/evaluation.md has the rules.
title: the anchor-model paper
corpus: NIST SRE 2006
remark: The paper shows DET curves, and prints no error rate.

tables:
  1:
    columns: [label, preprocessing, negative samples]
    rows:
      - [svm-dev-none, SVM dev, "-", Dev]
      - [svm-meandev-none, SVM meandev, "-", MeanDev]
      - [svm-dev-wccn, SVM dev WCCN, WCCN, Dev]
      - [svm-meandev-wccn, SVM meandev WCCN, WCCN, MeanDev]
      - [svm-dev-vz, SVM dev VZ, VZ, Dev]
      - [svm-meandev-vz, SVM meandev VZ, VZ, MeanDev]
      - [svm-dev-wccne, SVM dev WCCNE, WCCN + E, Dev]
      - [svm-meandev-wccne, SVM meandev WCCNE, WCCN + E, MeanDev]
      - [svm-dev-vze, SVM dev VZE, VZ + E, Dev]
      - [svm-meandev-vze, SVM meandev VZE, VZ + E, MeanDev]
      - [svm-dev-vzce, SVM dev VZCE, VZ + C + E, Dev]
      - [svm-meandev-vzce, SVM meandev VZCE, VZ + C + E, MeanDev]
  2:
    columns: [label, preprocessing, classifier]
    rows:
      - [svm-meandev-shift, SVM meandev, mean subtracted, SVM (null vector)]
      - [dm-shift, DM meandev, mean subtracted, distance]
      - [svm-meandev-vz, SVM meandev VZ, VZ, SVM (null vector)]
      - [dm-vz, DM meandev VZ, VZ, distance]
      - [svm-meandev-vze, SVM meandev VZE, VZ + E, SVM (null vector)]
      - [dm-vze, DM meandev VZE, VZ + E, distance]

figures:
  1: {table: 1}
  2: {table: 2}

# The paper finds the EER of the first system `lower` than the second's, `equal` to it, or `not-higher`.
margin: 0.5 # points of EER that count as equal
claims:
  - {systems: [svm-dev-vz, svm-dev-wccn], finds: equal, section: 4.2, says: An SVM scores the same after VZ and WCCN}
  - {systems: [svm-dev-vze, svm-dev-wccne], finds: lower, section: 4.2, says: "With E, VZ beats WCCN (Dev)"}
  - {systems: [svm-meandev-vze, svm-meandev-wccne], finds: lower, section: 4.2, says: "With E, VZ beats WCCN (MeanDev)"}
  - {systems: [svm-dev-vze, svm-dev-vz], finds: lower, section: 4.2, says: E helps after VZ (Dev)}
  - {systems: [svm-meandev-vze, svm-meandev-vz], finds: lower, section: 4.2, says: E helps after VZ (MeanDev)}
  - {systems: [svm-dev-none, svm-meandev-none], finds: lower, section: 4.2, says: Raw vectors need all the negatives}
  - {systems: [svm-meandev-vz, svm-dev-vz], finds: not-higher, section: 4.2, says: "After VZ, their mean is enough"}
  - {systems: [svm-meandev-vze, svm-dev-vze], finds: not-higher, section: 4.2, says: "After VZ and E, their mean is enough"}
  - {systems: [svm-meandev-shift, dm-shift], finds: lower, section: 4.3, says: The SVM beats the dot product}
  - {systems: [svm-meandev-vz, dm-vz], finds: lower, section: 4.3, says: The SVM beats the dot product after VZ}
  - {systems: [svm-meandev-vze, dm-vze], finds: equal, section: 4.3, says: "After VZ and E, the SVM is the dot product"}
  - {systems: [dm-vze, dm-vz], finds: lower, section: 4.3, says: The best system beats the dot product without E}
  - {systems: [svm-meandev-vze, svm-dev-none], finds: lower, section: 4.3, says: The best system beats the SVM on raw vectors}
