title: Jev and Luna on English MedQA
description: The 100 questions of the published experiment, with four requests in flight to each provider.
labelled_by: the keys of the examination questions in MedQA
credits:
  - The design follows github.com/mahlernim/jev-korean-benchmark. The wording is this project's.
  - "Data set: MedQA (Jin et al.), from a copy that declares CC BY 4.0."
caveats:
  - MedQA and KorMedMCQA are different examinations, so a difference between them is no effect of language.

seed: 20260917
budget_usd: 0.25
tasks:
  medqa:
    title: MedQA (medical exam)
    cases:
      url: https://huggingface.co/datasets/GBaker/MedQA-USMLE-4-options/resolve/0fb93dd23a7339b6dcd27e241cb9b5eca62d4d18/phrases_no_exclude_test.jsonl
      sha256: c3b905ccfa66152dc25afbcb2c10e86c0bdb208824f0658fcdb2c040f60a2beb
      id: medqa-us-test-{_row:04d}
      state: question
      sample:
        # Rows count from zero. The published draw rests on unpublished earlier ones, so it cannot be made again.
        ids: [
          medqa-us-test-0002, medqa-us-test-0010, medqa-us-test-0012, medqa-us-test-0033, medqa-us-test-0048,
          medqa-us-test-0056, medqa-us-test-0062, medqa-us-test-0067, medqa-us-test-0087, medqa-us-test-0094,
          medqa-us-test-0096, medqa-us-test-0119, medqa-us-test-0142, medqa-us-test-0158, medqa-us-test-0179,
          medqa-us-test-0182, medqa-us-test-0187, medqa-us-test-0223, medqa-us-test-0229, medqa-us-test-0231,
          medqa-us-test-0245, medqa-us-test-0248, medqa-us-test-0282, medqa-us-test-0285, medqa-us-test-0297,
          medqa-us-test-0298, medqa-us-test-0307, medqa-us-test-0320, medqa-us-test-0323, medqa-us-test-0325,
          medqa-us-test-0327, medqa-us-test-0344, medqa-us-test-0361, medqa-us-test-0368, medqa-us-test-0403,
          medqa-us-test-0452, medqa-us-test-0456, medqa-us-test-0460, medqa-us-test-0474, medqa-us-test-0487,
          medqa-us-test-0489, medqa-us-test-0490, medqa-us-test-0500, medqa-us-test-0539, medqa-us-test-0551,
          medqa-us-test-0566, medqa-us-test-0569, medqa-us-test-0579, medqa-us-test-0593, medqa-us-test-0620,
          medqa-us-test-0629, medqa-us-test-0636, medqa-us-test-0656, medqa-us-test-0665, medqa-us-test-0691,
          medqa-us-test-0702, medqa-us-test-0703, medqa-us-test-0705, medqa-us-test-0712, medqa-us-test-0722,
          medqa-us-test-0747, medqa-us-test-0754, medqa-us-test-0789, medqa-us-test-0829, medqa-us-test-0838,
          medqa-us-test-0854, medqa-us-test-0856, medqa-us-test-0860, medqa-us-test-0874, medqa-us-test-0875,
          medqa-us-test-0878, medqa-us-test-0893, medqa-us-test-0898, medqa-us-test-0906, medqa-us-test-0949,
          medqa-us-test-1008, medqa-us-test-1013, medqa-us-test-1030, medqa-us-test-1062, medqa-us-test-1065,
          medqa-us-test-1068, medqa-us-test-1075, medqa-us-test-1096, medqa-us-test-1113, medqa-us-test-1121,
          medqa-us-test-1124, medqa-us-test-1127, medqa-us-test-1137, medqa-us-test-1142, medqa-us-test-1176,
          medqa-us-test-1182, medqa-us-test-1199, medqa-us-test-1210, medqa-us-test-1238, medqa-us-test-1250,
          medqa-us-test-1252, medqa-us-test-1253, medqa-us-test-1258, medqa-us-test-1264, medqa-us-test-1270]
    questions:
      answer:
        type: choice
        instructions: This item is in the style of the US licensing examination for doctors. Which option is right?
        options: {columns: options}
        gold: answer_idx

judges:
  jev: {provider: typesafe, model: jev-1.13.0, price: {input: 0.042}, concurrency: 4}
  luna:
    provider: openai
    model: gpt-5.6-luna
    effort: none
    price: {input: 0.20, cached: 0.02, cache_write: 0.25, output: 1.20}
    concurrency: 4
