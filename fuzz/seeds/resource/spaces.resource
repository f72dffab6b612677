*** Settings ***
Library    SeleniumLibrary

*** Keywords ***
Log In
    [Documentation]    Signs in
    ...    as anyone.
    [Arguments]    ${user: str}    ${password}=${NONE}    @{more}  # who
    Input Text    id=user    ${user}
Hidden
    [Tags]    robot:private
