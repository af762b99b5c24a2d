<testsuites><testsuite name="cart"><testcase classname="cart" name="adds"/><testcase name="pays"><failure/></testcase><testcase name="ships"><skipped/></testcase></testsuite></testsuites>
