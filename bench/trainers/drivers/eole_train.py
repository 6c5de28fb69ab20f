"""`eole train` on the CPU, for a config in JSON, without the dropout that follows the ReLU.

eole has no setting for that one alone, and the others do not pay for it.
"""

import json
import sys
from typing import Any

from eole.config.run import TrainConfig
from eole.modules.transformer_mlp import MLP
from eole.train_single import main
from torch import nn

construct = MLP.__init__


def construct_without_relu_dropout(block: Any, *arguments: Any, **options: Any) -> None:
    construct(block, *arguments, **options)
    block.dropout_1 = nn.Identity()


MLP.__init__ = construct_without_relu_dropout
main(TrainConfig(**json.loads(sys.argv[1])), device_id=-1)
