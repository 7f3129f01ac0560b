# `--config studies=korean` stands for these.
studies: [korean-pilot, korean-luna, korean-medqa, korean-order, korean-repeat]
