# How to aggregate: auto, pan, mv, ir, rs, sembler, bt.
method: auto
# The seed for random choices. The same input and seed give the same bytes.
seed: 0
# Annotators who are experts.
trust: []
# Families of annotators who share their mistakes, each with its members' names.
groups: {}
# For annotators who were asked about only some labels or span types, those labels.
covers: {}
# A pretrained encoder: its name on the hub, or a folder.
encoder: null

# The default method. On tags and spans it takes the settings of sembler.
auto:
  # For classes and choices.
  classes:
    # Learn a prior from the items' texts. Word labels count either way.
    text: true
    # Let the text and word labels overrule an item's only vote. Null does so as far as items with a
    # second opinion show that the annotators make mistakes.
    text_overrules: null
    # How alike the errors on one item are. Lower makes probabilities bolder; 0 suits annotators who
    # are truly independent.
    error_correlation: 0.3
    # Discount annotators who go wrong on the same items, even if no group declares them.
    contested_items: true
    # The most steps in each round of the fit.
    iterations: 20

# The per-annotator normal measurement model.
pan:
  # The inverse-gamma prior on the variance of an ordinary annotator's errors.
  noise:
    # Half the number of answers that the prior is worth.
    shape: 1.1
    # Half the total squared error of those answers.
    scale: 1.1
  # The same prior for a trusted annotator.
  trusted_noise:
    # Half the number of answers that the prior is worth.
    shape: 1000000.0
    # Half the total squared error of those answers.
    scale: 1.1
  # The priors of single annotators, as in `{ann: {shape: 20, scale: 1}}`.
  annotators: {}
  # Learn the labels' shares, from this many pseudo-items of each. Null holds them equal, since
  # learned shares tend to run away to the commonest label.
  class_prior: null
  # Measure the error of a word label as a share of its matches, and not as a count.
  rescale: true
  # The most rounds of updates.
  iterations: 200
  # Stop when the variational bound's relative change is below this.
  tolerance: 1e-06

# Majority vote.
mv:
  # How a tie is broken. rule prefers a span to O, then the commoner label, then the first name.
  # random draws from the seed, as the papers do.
  ties: rule
  # With token, each token is voted on. With span, the result has the spans that at least half of
  # the annotators marked exactly.
  unit: token
  # With against, an O is a vote against every span type that its annotator covers. With abstain, it
  # is no vote, so a span stands unless another span outvotes it.
  silence: against

# Item response (Bayesian Dawid-Skene).
ir:
  # The pseudo-votes for the true label in each row of a confusion matrix.
  prior_right: 2.0
  # The pseudo-votes that the other labels of that row share.
  prior_wrong: 1.0
  # The pseudo-items of each label, which draw the labels' shares toward equal ones.
  class_prior: 10.0
  # With more labels than this, an item can only take a label that somebody gave it.
  many_labels: 100
  # The most rounds of updates.
  iterations: 100
  # Stop when the variational bound's relative change is below this.
  tolerance: 1e-05

# One annotator at random. It has no settings but the seed.
rs:

# How ratings are aggregated.
ratings:
  # The average that the method mv takes. One of: median, mean.
  average: median

# A CRF over the text, times a model of each annotator, fitted by EM.
sembler:
  # Token features: word, lower, shape, prefixN or suffixN at an [offset], joined by |.
  templates:
    - "lower[-2]"
    - "lower[-1]"
    - "lower[0]"
    - "lower[1]"
    - "lower[2]"
    - "shape[-1]"
    - "shape[0]"
    - "shape[1]"
    - "prefix1[0]"
    - "prefix2[0]"
    - "prefix3[0]"
    - "prefix4[0]"
    - "suffix1[0]"
    - "suffix2[0]"
    - "suffix3[0]"
    - "suffix4[0]"
    - "word[0]"
    - "suffix3[-1]"
    - "suffix3[1]"
    - "lower[-1]|lower[0]"
    - "lower[-1]|shape[0]"
    - "shape[-1]|shape[0]"
    - "lower[0]|lower[1]"
    - "shape[0]|lower[1]"
    - "shape[0]|shape[1]"
    - "shape[-1]|shape[0]|shape[1]"
  # Leave out the features that occur less often than this.
  min_count: 2
  # The L2 penalty on the CRF's weights.
  penalty: 2.0
  # Each sentence's prior comes from a CRF trained on the other folds, so that it cannot echo the
  # sentence's own votes. 1 trains on everything, as the paper does.
  folds: 4
  # Tell the CRF how each word's other mentions are labelled. If null, only auto does.
  pool_mentions: null
  # Learn which label follows which.
  transitions: true
  # The log odds against a span that begins where another of its type ends.
  touching: 1.0
  # moves: judge where annotators begin, continue and end spans, and judge the type once per span.
  # confusion: the paper's confusion matrix over tags, which plain tags always use.
  annotators: moves
  # What an O says. learned: the votes show how often each annotator misses each type, and so how
  # far their silence means no. against: it means no in the vote that the fit starts from, for every
  # type that `covers` allows. abstain: it means that the annotator does not know, as it does for
  # rules.
  silence: learned
  # The pseudo-votes that draw each annotator toward the whole crowd.
  shrinkage: 4.0
  # The pseudo-votes in each cell of a confusion matrix.
  smoothing: 0.001
  # How far annotators share mistakes: n votes count as n / (1 + correlation * (n - 1)). At 0, near-
  # copies are not looked for either.
  correlation: 0.25
  # How far a confusion matrix over tags gives way to a single accuracy per annotator. This keeps a
  # rare tag from coming to mean that a token is contested.
  one_coin: 0.5
  # The log odds that a unanimous vote adds to its label in a tiny corpus. They fade as the corpus
  # grows. 0 leaves everything to the model.
  anchor: 6.0
  # The paper's pruning: a token's candidates are the labels with this many votes, or else those
  # with the most. 0 keeps all.
  min_votes: 0
  # The most rounds of EM. If null, they are 2 for sembler and 4 for auto.
  iterations: null
  # Stop when the objective's relative change is below this.
  tolerance: 0.0001
  # The steps of L-BFGS on the CRF per round.
  crf_steps: 6
  # The updates of the annotator model per round.
  annotator_steps: 2
  # A larger corpus is fitted on a sample of this many tokens (fewer with over 16 tags), and then
  # labelled in batches.
  fit_tokens: 2000000
  # spans: keep the spans likelier than `threshold`, or each token's likeliest plain tag. path: the
  # likeliest sequence. crf: the CRF alone relabels the text, as in the paper.
  decode: spans
  # The least confidence of a span under `decode: spans`. Raise it for precision, and lower it for
  # recall. Unset, the fit chooses the one with the best expected F1.
  threshold: null
  # Lower the confidences as far as annotators share mistakes, and recalibrate them on the experts'
  # answers.
  calibrate: true

# The tagger that `train` fits to the consensus of mv, ir or rs.
train:
  # The token features.
  templates:
    - "lower[-2]"
    - "lower[-1]"
    - "lower[0]"
    - "lower[1]"
    - "lower[2]"
    - "shape[-1]"
    - "shape[0]"
    - "shape[1]"
    - "prefix1[0]"
    - "prefix2[0]"
    - "prefix3[0]"
    - "prefix4[0]"
    - "suffix1[0]"
    - "suffix2[0]"
    - "suffix3[0]"
    - "suffix4[0]"
    - "word[0]"
    - "suffix3[-1]"
    - "suffix3[1]"
    - "lower[-1]|lower[0]"
    - "lower[-1]|shape[0]"
    - "shape[-1]|shape[0]"
    - "lower[0]|lower[1]"
    - "shape[0]|lower[1]"
    - "shape[0]|shape[1]"
    - "shape[-1]|shape[0]|shape[1]"
  # Leave out features that occur less often.
  min_count: 2
  # The L2 penalty on the weights.
  penalty: 2.0
  # The most steps of L-BFGS.
  iterations: 100
  # The weight of new votes in `predict`. It is below 1 because votes share mistakes.
  vote_weight: 0.5

# How comparisons become a leaderboard.
rank:
  # Columns of numbers, such as lengths, whose effect on the winner is taken out.
  control: []

# How to read the input, where its content does not tell.
input:
  # The format of every input, in place of detection.
  format: null
  # The encoding of files that have no byte-order mark.
  encoding: null
  # The sheets of a workbook to read.
  sheets: []
  # Stop with an error instead of repairing the input.
  strict: false
  # The kind of answer. With choices, an annotator's rows for one item add up. One of: auto,
  # classes, choices, ratings, tokens, spans, relations, text, comparisons.
  task: auto
  # The tasks of single questions, by their names.
  tasks: {}
  # The scheme by which token tags mark spans. One of: auto, plain, bio, iob1, bioes, bilou, bmes.
  scheme: auto
  # The shape of a table or of JSON records. One of: auto, long, wide, transposed, counts, list,
  # one-hot.
  layout: auto
  # The cells that mean that no vote was given.
  missing: []
  # The columns or controls that each hold a question of their own; `*` reads them all.
  questions: []
  # The column that names each row's question.
  question_column: null
  # The grades of a rating scale, from lowest to highest.
  scale: []
  # Fields of the input to copy to the output.
  keep_columns: []
  # Annotators to leave out; `*` matches any text.
  exclude: []
  # Maps an annotator's other names to their usual one.
  aliases: {}
  # The column or field that identifies the item.
  item_column: null
  # The column or field that names the annotator.
  annotator_column: null
  # The column, field or question that holds the answer.
  label_column: null
  # The column or field that holds the text or token.
  text_column: null
  # The annotators' columns, in a table that has a column for each annotator.
  wide_columns: []
  # Whether the end of a span that counts tokens is its last token or the next one. One of: auto,
  # inclusive, exclusive.
  span_end: auto
  # The character between several choices in one cell.
  choice_separator: null
  # What an empty answer means, in exports that list documents nobody opened. One of: auto, nothing,
  # unseen.
  empty: auto
  # Whether items are matched by their ids or by their texts. One of: auto, id, text.
  join: auto
  # Where annotators' names come from: auto, content, file, folder, path, or folder:N for the Nth
  # folder above each file.
  annotator_from: auto
  # What each unusual word in a status column means.
  statuses: {}
  # Whether gold inside an export only scores, or counts as the expert `gold`. One of: score, trust.
  export_gold: score
  # Count the predictions in a tool's export as votes, with each model as an annotator.
  predictions: false
  # Read relations, attributes and discontinuous spans. If false, only plain spans.
  relations: true
  # The types of relation that have no direction.
  symmetric: []
  # Labels or span types to keep even if nobody used them.
  labels: []
  # New names for labels or span types. Equal names merge; an empty name drops the label.
  rename: {}

# How word and phrase labels are matched. A step left null is on for classes only.
words:
  # The language of the stemmer, which is Porter's for english and Snowball's otherwise.
  language: english
  # Ignore case. If null, tags and spans heed case, except in an item that is all capitals and for a
  # pattern that occurs nowhere as written.
  lower_case: null
  # Ignore punctuation marks.
  drop_punctuation: null
  # Compare stems, so that `raining` matches `rains`.
  stem: null
  # A word label on a stop word matches nothing. Phrases keep theirs.
  drop_stop_words: null
  # A stop list to replace the built-in English one.
  stop_words: []
  # The seconds that a regex may take, with as many again for each million characters.
  regex_seconds: 2.0

# How `simulate` turns gold into a crowd.
simulate:
  # The size of the crowd. If null, it is 5, or one for each of several expertise values, or as many
  # as the `like` model has.
  annotators: null
  # The chance of a right label, span or grade. Annotators take several values in turn.
  expertise: [0.7]
  # The mean number of annotators on an item. If null, it is all of them, or 5 with `like`.
  per_item: null
  # Use this many gold items, chosen at random.
  sample: null
  # Repeat the items under new ids, to try a larger job.
  copies: 1
  # A saved model, whose annotators' skills, errors and workloads the crowd takes.
  like: null
  # The standard deviation of annotators' log odds of being right.
  skill_spread: 0.0
  # The standard deviation of their log workloads; needs per_item.
  workload_spread: 0.0
  # The share who answer without reading.
  spammers: 0.0
  # The share who are wrong on purpose.
  adversaries: 0.0
  # The share of wrong classes or tags that are the annotator's favourite. For ratings, the standard
  # deviation of the raters' biases, in standard deviations of the gold.
  bias: 0.0
  # The share of decisions that follow the crowd's common reading, right or wrong.
  shared_errors: 0.0
  # How much mistakes gather on hard items, from 0 (not at all) to 1. If null, it is 0, or 0.5 with
  # `like`.
  difficulty: null
  # The relative weights of the ways in which a span goes wrong.
  errors:
    # The span is left unmarked.
    ignore: 1.0
    # The span gains or loses one token at one end.
    boundary: 1.0
    # The span is cut into two adjacent spans.
    split: 1.0
    # The span is given another type.
    type: 0.0
    # The number of spans that are invented for each such mistake.
    spurious: 0.0
    # Replace a boundary move that cannot happen, such as losing a span's only token, by another.
    # Otherwise that span stays right.
    redraw: false
  # The number of word labels.
  word_labels: 0
  # A labelled word occurs in at least this many items.
  word_items: 5
  # How many annotators estimate each label's share.
  proportions: 0
  # The standard deviation of a word label's or proportion's value, times the expertise.
  measurement_noise: 0.05

# Which methods are compared, and on how much of the crowd's work.
compare:
  # Methods, shipped configs or YAML files; the first is the baseline. If empty, every method that
  # suits the task is compared, except rs.
  methods: []
  # Draw a learning curve at evenly spaced numbers of answers.
  curve: false
  # Draw the curve at these numbers of answers.
  answers: []
  # Draw the curve at these limits on answers per item.
  per_item: []
  # How answers are drawn: at random, or in rounds that give each item one more. One of: random,
  # even.
  order: random
  # The number of runs at each point. If null, it is 3, or 1 where all the answers are used.
  repeats: null
  # Find the cheapest set of annotators at each level of quality.
  subsets: false
  # For subsets, the price of one answer by each annotator, whose name may have a *. Others cost 1.
  costs: {}
  # Score only the gold items that have an answer at each point.
  answered_only: false
  # The number of bootstrap resamples behind each interval.
  resamples: 1000

# Choosing the next questions, in `active-select` and `replay`.
select:
  # With gain, the requests that should remove the most errors for their cost come first. paper uses
  # the PAN paper's sampled utility, even prefers the items with the fewest answers, and random
  # chooses blindly.
  strategy: gain
  # The most requests at once. Null is 10, or what a budget buys.
  batch: null
  # The most that all requests may cost.
  budget: null
  # The kinds of question. Empty means items, with words if the method can use them, and proportions
  # under the paper's strategy.
  ask: []
  # Ask only about these items.
  items: []
  # Ask only these annotators, who may be new.
  available: []
  # The most requests for any one annotator.
  capacity: null
  # What each kind of question costs.
  costs:
    # The price of labelling one item.
    item: 1.0
    # What each token or word adds to that.
    token: 0.0
    # The price of labelling a word or phrase.
    word: 1.0
    # The price of estimating a label's share.
    proportion: 1.0
  # The rates and capacities of single annotators, as in `{expert: {rate: 8, capacity: 20}}`.
  annotators: {}
  # For the strategy `paper`.
  paper:
    # The number of random candidates that are scored for every ten requests.
    candidates: 25
    # The number of answers that are drawn for each candidate.
    samples: 3
    # The rounds of updates after each drawn answer.
    iterations: 1
  # For `replay`.
  replay:
    # The strategies to compare.
    strategies: [gain, even, random]
    # The number of growing batches that spend the budget, unless `batch` is set.
    steps: 12
    # Runs to average. Null is 3, or fewer if they score 5,000 gold items.
    repeats: null
    # Let the gold play this trusted annotator.
    expert: null

# How to write the output, where its format leaves a choice.
output:
  # Write the `# id` comments of CoNLL. Turn this off for `spacy convert`.
  comments: true
  # Whether each question gets its own rows or its own column in CSV, TSV and Parquet. One of: rows,
  # columns.
  questions: rows

# How `aggregate --cluster` fits its model.
cluster:
  # The size of the sample that one worker fits the text model on, in votes plus words.
  sample: 1500000

# What `report` shows.
report:
  # The most items in the review queue. With 0, the page holds no item at all.
  queue: 1000
  # The most disputed phrases to list.
  phrases: 20
  # Compare every pair among this many of the busiest annotators.
  paired: 40
  # The coefficients to lead with, named as in the JSON. Left empty, they suit the data.
  lead: []
  # The number of bootstrap resamples behind each interval; 0 gives none.
  resamples: 400
  # The page leaves out annotators and items to stay within this size.
  page_megabytes: 8.0
