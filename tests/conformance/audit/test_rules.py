"""The relations among metrics. Expected values are worked out in the comments, or are plain to see."""

import pytest

from tests.conformance.audit.writing import claims_of


def table(*rows):
    return "\n".join(rows) + "\n"


@pytest.mark.parametrize(
    ("text", "rule", "verdict"),
    [
        # IoU 0.6 gives Dice 0.75; means over images may lie anywhere from 0.6 to that.
        (table("class,IoU,Dice", "rust,0.600,0.750"), "Dice=2J/(1+J)", "consistent"),
        (table("class,IoU,Dice", "rust,60.0,0.750"), "Dice=2J/(1+J)", "consistent"),
        (table("class,IoU,Dice", "rust,0.600,0.700"), "J<=mean Dice<=2J/(1+J)", "consistent"),
        (table("class,IoU,Dice", "rust,0.600,0.800"), "J<=mean Dice<=2J/(1+J)", "inconsistent"),
        (table("model,mIoU,mDice", "Net,0.600,0.800"), "J<=mean Dice<=2J/(1+J)", "conditional"),
        (table("class,IoU,P,R", "rust,0.65,0.66,0.99"), "IoU from P,R", "consistent"),
        (table("class,IoU,Precision,Recall", "rust,0.80,0.66,0.99"), "P+R-1<=IoU<=min(P,R)", "inconsistent"),
        (table("class,F1,Precision,Recall", "rust,0.75,0.50,1.00"), "mean Dice<=2PR/(P+R)", "inconsistent"),
        (table("class,IoU,Acc", "rust,70.1,65.2"), "IoU<=Acc", "inconsistent"),
        (table("class,TP,FP,FN,IoU", "rust,18,4,2,0.75"), "from counts", "consistent"),
        (table("class,TP,FP,FN,IoU", 'rust,"18,000","4,000","2,000",0.79'), "from counts", "inconsistent"),
        (table("class,PQ,SQ,RQ", "car,41.0,80.0,50.0"), "PQ=SQ*RQ", "inconsistent"),
        (table("model,PQ,SQ,RQ", "Net,41.0,80.0,50.0"), "SQ+RQ-1<=PQ<=min(SQ,RQ)", "consistent"),
        # (80 * 58.0 + 53 * 44.0) / 133 = 52.42
        (table("COCO", "model,PQ,PQth,PQst", "Net,52.4,58.0,44.0"), "80 things + 53 stuff", "consistent"),
        (table("COCO", "model,PQ,PQth,PQst", "Net,51.0,58.0,44.0"), "80 things + 53 stuff", "conditional"),
        (table("model,TP,FP,FN,Dice", "Net,18,4,2,0.80"), "from counts", "conditional"),
        (table("Structure,IoU,Dice", "baseline,0.600,0.800"), "J<=mean Dice<=2J/(1+J)", "conditional"),
        (table("model,PQ,PQth,PQst", "Net,51.0,58.0,44.0"), "between things and stuff", "consistent"),
        (table("model,PQ,PQth,PQst", "Net,59.0,58.0,44.0"), "between things and stuff", "inconsistent"),
        (table(",PQ,N", "All,51.0,4", "Things,58.0,1", "Stuff,44.0,3"), "1 things + 3 stuff", "inconsistent"),
        (table("model,AP,AP50", "Net,93.4,83.5"), "AP<=AP50", "marginal"),
        (table("model,AR@1,AR@10", "Net,45.0,41.5"), "AR rises with maxDets", "inconsistent"),
        (table("model,mIoU", "Net,104.2"), "range", "inconsistent"),
        (table("class,IoU", "road,-0.35", "sky,0.90"), "range", "inconsistent"),
        (table("class,IoU", "a,0.9", "b,0.8", "c,0.7", "d,0.8", "e,1.07"), "range", "inconsistent"),
    ],
)
def test_a_rule_gives_its_verdict(tmp_path, text, rule, verdict):
    assert [(claim.rule, claim.verdict) for claim in claims_of(tmp_path, text, "t.csv")] == [(rule, verdict)]


@pytest.mark.parametrize(
    "text",
    [
        pytest.param(table("class,CE,Dice,IoU", "road,90.1,88.0,91.0"), id="losses as columns"),
        pytest.param(table("class,val IoU,test Dice", "road,90.0,60.0"), id="two splits"),
        pytest.param(table("class,Boundary IoU,Dice", "road,30.0,90.0"), id="another IoU"),
        pytest.param(table("class,IoU gain", "road,-3.1", "sky,+2.0"), id="differences"),
        pytest.param(table("model,P,mIoU", "Net,120.5,70.0"), id="parameters as P"),
        pytest.param(table("model,AP,APs,APm,APl,AR100", "Net,50.0,10.0,20.0,30.0,40.0"), id="AP by size"),
        pytest.param(
            table("class,IoU", "void,-1", "road,60.0", "Sum,160.0"), id="a sum and an undefined class"
        ),
        pytest.param(table("model,SQ", "Net,31.0"), id="mean SQ below 50"),
    ],
)
def test_figures_that_no_rule_relates_give_no_claim(tmp_path, text):
    assert claims_of(tmp_path, text, "t.csv") == []


def test_a_row_that_agrees_confirms_the_data_set_of_the_title(tmp_path):
    text = table("COCO", "model,PQ,PQth,PQst", "A,52.4,58.0,44.0", "B,51.0,58.0,44.0")
    assert [claim.verdict for claim in claims_of(tmp_path, text, "t.csv")] == ["consistent", "inconsistent"]


def test_the_one_class_that_breaks_an_identity_which_the_others_obey_is_conditional(tmp_path):
    text = table("class,IoU,Dice", "a,60.0,75.0", "b,25.0,40.0", "c,50.0,66.7", "d,60.0,70.0")
    assert [claim.verdict for claim in claims_of(tmp_path, text, "t.csv")] == [
        *["consistent"] * 3,
        "conditional",
    ]
