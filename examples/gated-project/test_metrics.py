from segcert import parametrize_with_checks


@parametrize_with_checks("miou")
def test_mean_iou(segcert_check):
    segcert_check()
