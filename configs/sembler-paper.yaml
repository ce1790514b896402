# Sembler as Wu, Fan and Yu (AAAI 2012) describe it: plain EM on one CRF and a confusion matrix
# an annotator, over the labels that enough annotators gave, and then the CRF alone relabels the text.
method: sembler
sembler:
  annotators: confusion
  shrinkage: 0
  smoothing: 0.01
  correlation: 0
  one_coin: 0
  anchor: 0
  touching: 0
  # The paper states no threshold. This one did best on simulations with seeds of their own.
  min_votes: 3
  folds: 1
  # The paper's CRF has no penalty and no cut-off. A slight penalty keeps the weights finite.
  min_count: 1
  penalty: 0.1
  iterations: 10
  crf_steps: 15
  annotator_steps: 1
  decode: crf
