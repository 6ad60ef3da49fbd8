# What the score-space paper shows and claims, by the names of the systems that repeat it.
# `svk report` fills in the tables, draws the figures and judges the claims; docs/evaluation.md has the rules.
title: the score-space paper
corpus: PolyVar
remark: The paper does not say how it set the HTER's threshold.

# Its Table 2, in percent.
published:
  gmm: {hter: 11.22, eer: 12.07}
  gmm-lr: {hter: 5.53, eer: 6.12}
  gmm-svm: {hter: 5.37, eer: 5.94}
  fisher: {hter: 6.54, eer: 6.98}
  fisher-sph: {hter: 6.50, eer: 6.87}
  fisher-arg: {hter: 6.50, eer: 6.92}
  fisher-arg-sph: {hter: 6.47, eer: 6.87}
  lr: {hter: 5.13, eer: 5.55}
  lr-sph: {hter: 3.72, eer: 4.03}
  lr-arg: {hter: 5.03, eer: 5.55}
  lr-arg-sph: {hter: 3.71, eer: 4.03}

tables:
  2:
    columns: [Classifier]
    rows:
      - Baseline
      - [gmm, GMM]
      - [gmm-lr, GMM-LR]
      - [gmm-svm, GMM/SVM]
      - Fisher kernel
      - [fisher, without argument]
      - [fisher-sph, without argument & sph. norm]
      - [fisher-arg, with argument]
      - [fisher-arg-sph, with argument & sph. norm]
      - LR kernel
      - [lr, without argument]
      - [lr-sph, without argument & sph. norm]
      - [lr-arg, with argument]
      - [lr-arg-sph, with argument & sph. norm]

figures:
  1:
    curves: {gmm: gmm, gmm-lr: gmm-lr, gmm-svm: gmm/svm, fisher: fisher kernel, lr: lr kernel}
    range: [0.1, 40]
    x-label: False Alarm probability (in %)
    y-label: Miss probability (in %)

# The paper finds the EER of the first system `lower` than the second's, `equal` to it, or `not-higher`.
margin: 0.5 # points of EER that count as equal
claims:
  - {systems: [gmm-lr, gmm], finds: lower, section: 2.1, says: The ratio beats the likelihood alone}
  - {systems: [gmm-svm, gmm-lr], finds: lower, section: 5.1, says: GMM/SVM beats the ratio}
  - {systems: [fisher, gmm], finds: lower, section: Table 2, says: The Fisher kernel beats the likelihood alone}
  - {systems: [gmm-lr, fisher], finds: lower, section: Table 2, says: The ratio beats the Fisher kernel}
  - {systems: [lr, fisher], finds: lower, section: 3.3, says: The LR kernel beats the Fisher kernel}
  - {systems: [lr, gmm-lr], finds: lower, section: 5.2, says: The LR kernel beats the ratio}
  - {systems: [lr-sph, gmm-svm], finds: lower, section: 6, says: The best system beats the best baseline}
  - {systems: [lr-sph, lr], finds: lower, section: 6, says: Spherical normalisation is the key to the LR kernel}
  - {systems: [fisher-sph, fisher], finds: equal, section: Table 2, says: Spherical normalisation hardly affects the Fisher kernel}
  - {systems: [fisher-arg, fisher], finds: equal, section: Table 2, says: The argument hardly affects the Fisher kernel}
  - {systems: [lr-arg, lr], finds: equal, section: Table 2, says: The argument hardly affects the LR kernel}
