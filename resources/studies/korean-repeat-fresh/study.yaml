title: The sentence-order control
description: Sends Jev its 200 requests in the original order once more, to show how often an answer changes by itself.
extends: korean-order-fresh
control: {}
budget_usd: 0.10
variants: null
judges: {luna: null}
